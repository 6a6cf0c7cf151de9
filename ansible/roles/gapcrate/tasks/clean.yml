---
- name: Remove the work folder
  ansible.builtin.file:
    path: "{{ _gapcrate_work.path }}"
    state: absent
  when: _gapcrate_work.path is defined
  check_mode: false
  changed_when: false
  diff: false
