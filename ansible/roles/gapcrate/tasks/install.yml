---
- name: Ask the mirror for the bundle
  ansible.builtin.uri:
    url: "{{ _gapcrate_url }}"
    method: HEAD
  register: _gapcrate_head
  when: _gapcrate_is_url
  check_mode: false
  failed_when: false

- name: Look at what the host has
  ansible.builtin.stat:
    path: "{{ item }}"
    follow: true
    get_attributes: false
    get_mime: false
  loop: ["{{ _gapcrate_prefix }}", "{{ _gapcrate_receipt }}", "{{ _gapcrate_note_file }}"]
  register: _gapcrate_before

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_head }}", "{{ _gapcrate_before }}"]

- name: Check that the mirror has the bundle
  ansible.builtin.fail:
    msg: >-
      cannot get {{ gapcrate_bundle }}: {{ _gapcrate_head.msg }}
      {{ '(a mirror withholds a bundle that has your own files)' if _gapcrate_head.status | default(0) == 404 else '' }}
  when: _gapcrate_is_url and _gapcrate_head.status | default(0) != 200

- name: Verify a prefix that came from this bundle
  ansible.builtin.command:
    argv: "{{ [_gapcrate_program, 'verify', _gapcrate_prefix, '--quiet'] + _gapcrate_key_options }}"
    expand_argument_vars: false
  register: _gapcrate_verify
  when: _gapcrate_note_holds
  check_mode: false
  changed_when: false
  failed_when: false

- name: Bring the bundle and install it
  ansible.builtin.include_tasks: bundle.yml
  when: _gapcrate_verify.rc | default(1) != 0

- name: Test the prefix with doctor
  ansible.builtin.command:
    argv: ["{{ _gapcrate_program }}", doctor, "{{ _gapcrate_prefix }}", --json, "--timeout={{ gapcrate_doctor_timeout }}"]
    expand_argument_vars: false
  register: _gapcrate_doctor
  # It starts the framework, which may write caches.
  when: gapcrate_doctor | bool and not ansible_check_mode
  changed_when: false

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_doctor }}"]

- name: Accept the prefix
  ansible.builtin.set_fact:
    _gapcrate_passed: "{{ not ansible_check_mode }}"
