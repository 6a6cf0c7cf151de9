---
# ansible-playbook -i INVENTORY gapcrate-probe.yml, and then: gapcrate build SPEC --target probes
- name: Describe every host
  hosts: all
  gather_facts: false
  tasks:
    - name: Probe
      ansible.builtin.import_role:
        name: gapcrate
        tasks_from: probe
