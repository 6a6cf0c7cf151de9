---
# `install` cleans up after most of its own failures. Then the receipt is the old one, and a rollback
# would take away an environment that works.
- name: Look at the receipt again
  ansible.builtin.stat:
    path: "{{ _gapcrate_receipt }}"
    follow: true
    get_attributes: false
    get_mime: false
  register: _gapcrate_now
  failed_when: false

- name: Roll back an update, or uninstall a first installation
  ansible.builtin.command:
    argv: ["{{ _gapcrate_program }}", "{{ 'rollback' if _gapcrate_receipt_before.exists else 'uninstall' }}", "{{ _gapcrate_prefix }}"]
    expand_argument_vars: false
  register: _gapcrate_undo
  when: _gapcrate_now.stat.exists | default(false) and _gapcrate_now.stat.inode != _gapcrate_receipt_before.inode | default(none)
  changed_when: _gapcrate_undo.rc == 0
  failed_when: false

- name: Put back the empty folder that was there
  ansible.builtin.file:
    path: "{{ _gapcrate_prefix }}"
    state: directory
    mode: "{{ _gapcrate_prefix_before.mode }}"
    owner: "{{ _gapcrate_prefix_before.uid }}"
    group: "{{ _gapcrate_prefix_before.gid }}"
  when: _gapcrate_undo is changed and _gapcrate_prefix_before.exists and not _gapcrate_receipt_before.exists
  failed_when: false

- name: Note the outcome
  ansible.builtin.set_fact:
    _gapcrate_failure: "{{ _gapcrate_failure | combine({'state': _gapcrate_state}) }}"
  vars:
    _gapcrate_state: >-
      {{ 'state unknown' if _gapcrate_now.stat is undefined or _gapcrate_undo is unreachable else
         'unchanged' if _gapcrate_undo is skipped else
         'NOT rolled back: ' ~ _gapcrate_undo.stderr | default(_gapcrate_undo.msg) | split | join(' ') if _gapcrate_undo is not changed else
         'rolled back' if _gapcrate_receipt_before.exists else 'uninstalled' }}
