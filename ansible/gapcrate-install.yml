---
# ansible-playbook -i INVENTORY gapcrate-install.yml -e gapcrate_bundle=FILE_OR_URL
- name: Install or update the environment
  hosts: all
  serial: "{{ gapcrate_batch | default(5) }}"
  gather_facts: false
  roles:
    - role: gapcrate
      # Ansible ends the whole run when every host of one batch fails. So they fail in the next play.
      gapcrate_fail_later: true

- name: Name the hosts that failed
  hosts: all
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: gapcrate
        tasks_from: report
