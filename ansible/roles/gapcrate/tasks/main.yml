---
- name: Forget an earlier use of this role
  ansible.builtin.set_fact:
    _gapcrate_work: {}
    _gapcrate_install: {}
    _gapcrate_info: {}
    _gapcrate_failure: {}
    _gapcrate_passed: false

- name: Install, test, and roll back on failure
  # Ansible would drop a host that it cannot reach, and end the run if that is the whole batch.
  # reached.yml turns such a result into an ordinary failure.
  ignore_unreachable: true
  block:
    - name: Check the settings
      ansible.builtin.import_tasks: settings.yml

    - name: Work on the host
      vars:
        # The home may be small or full, and a bundle that is copied passes through this folder.
        ansible_remote_tmp: "{{ gapcrate_work_dir }}"
      block:
        - name: Bring the unpacker
          ansible.builtin.import_tasks: unpacker.yml
        - name: Install
          ansible.builtin.import_tasks: install.yml
        - name: Keep the unpacker and the keys
          ansible.builtin.import_tasks: keep.yml
  rescue:
    - name: Note the cause
      ansible.builtin.set_fact:
        _gapcrate_failure:
          prefix: "{{ gapcrate_prefix }}"
          state: "{{ 'installed' if _gapcrate_passed else 'unchanged' }}"
          cause: "{{ _gapcrate_cause }}"
  always:
    - name: Clean up
      vars:
        ansible_remote_tmp: "{{ gapcrate_work_dir }}"
      block:
        - name: Undo what this run installed
          ansible.builtin.include_tasks: undo.yml
          when: _gapcrate_failure | length > 0 and not _gapcrate_passed and (_gapcrate_install_began or _gapcrate_install is unreachable)
        - name: Remove the work folder
          ansible.builtin.import_tasks: clean.yml

- name: Record the failure
  ansible.builtin.set_fact:
    gapcrate_failures: "{{ gapcrate_failures | default([]) + [_gapcrate_failure] }}"
  when: _gapcrate_failure | length > 0

- name: Fail now
  ansible.builtin.fail:
    msg: "{{ _gapcrate_failure.prefix }} ({{ _gapcrate_failure.state }}): {{ _gapcrate_failure.cause }}"
  when: _gapcrate_failure | length > 0 and not gapcrate_fail_later | bool
