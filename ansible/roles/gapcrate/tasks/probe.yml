---
- name: Forget an earlier use of this role
  ansible.builtin.set_fact:
    _gapcrate_work: {}

- name: Describe the host
  vars:
    ansible_remote_tmp: "{{ gapcrate_work_dir }}"
  block:
    - name: Bring the unpacker
      ansible.builtin.import_tasks: unpacker.yml

    - name: Probe the host
      ansible.builtin.command:
        argv: ["{{ _gapcrate_program }}", probe, -o, "-"]
        expand_argument_vars: false
      register: _gapcrate_probe
      check_mode: false
      changed_when: false
  always:
    - name: Clean up
      ansible.builtin.import_tasks: clean.yml

- name: Save the probe on the controller
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
    _gapcrate_folder: "{{ gapcrate_probe_dir | expanduser | realpath }}"
  block:
    - name: Make the folder of probes
      ansible.builtin.file:
        path: "{{ _gapcrate_folder }}"
        state: directory
        mode: u+rwx

    - name: Write the probe
      ansible.builtin.copy:
        content: "{{ _gapcrate_probe.stdout }}\n"
        dest: "{{ _gapcrate_folder }}/{{ inventory_hostname | replace('/', '_') }}.json"
        mode: "0644"
