---
- name: Check the room for the bundle
  ansible.builtin.fail:
    msg: >-
      the disk is too full: {{ gapcrate_work_dir }} has {{ _gapcrate_free_bytes | int | filesizeformat }} free,
      and the bundle needs {{ _gapcrate_needed | int | filesizeformat }}; make room, or set gapcrate_work_dir
  vars:
    _gapcrate_needed: "{{ _gapcrate_bundle_bytes | int + _gapcrate_spare_bytes | int }}"
  when: _gapcrate_free_bytes | int < _gapcrate_needed | int

- name: Bring the bundle into the work folder
  check_mode: false
  diff: false
  block:
    - name: Download the bundle
      ansible.builtin.get_url:
        url: "{{ _gapcrate_url }}"
        dest: "{{ _gapcrate_bundle }}"
        tmp_dest: "{{ _gapcrate_work.path }}"
        mode: "0600"
        timeout: 60
      when: _gapcrate_is_url
      register: _gapcrate_download
      changed_when: false

    - name: Copy the bundle, or its volumes
      ansible.builtin.copy:
        src: "{{ item }}"
        dest: "{{ _gapcrate_work.path }}/bundle/"
        mode: "0600"
      loop: "{{ _gapcrate_files | map(attribute='path') }}"
      register: _gapcrate_copy
      changed_when: false

- name: List what the bundle holds
  ansible.builtin.command:
    argv: "{{ [_gapcrate_program, 'info', _gapcrate_bundle, '--json'] + _gapcrate_key_options }}"
    expand_argument_vars: false
  register: _gapcrate_info
  when: not gapcrate_share_files | bool
  check_mode: false
  changed_when: false

# `install --replace` opens a shared prefix to all again, whatever its mode is now.
- name: List the shared prefixes
  ansible.builtin.command:
    argv: ["{{ _gapcrate_program }}", list, --json]
    expand_argument_vars: false
  register: _gapcrate_list
  when: _gapcrate_private | length > 0 and _gapcrate_receipt_before.exists
  check_mode: false
  changed_when: false

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_download }}", "{{ _gapcrate_copy }}", "{{ _gapcrate_info }}", "{{ _gapcrate_list }}"]

- name: Keep private files from other users
  ansible.builtin.fail:
    msg: >-
      the bundle has private files ({{ _gapcrate_private[:5] | join(', ') }}), and all users could read them.
      To allow that, set gapcrate_share_files to true. Otherwise
      {{ 'install in a new prefix, without gapcrate_shared' if _gapcrate_is_shared else 'close the prefix with chmod o-rx' }}
  vars:
    _gapcrate_listed: "{{ (_gapcrate_list.stdout | default('{}') | from_json).prefixes | default([]) | selectattr('shared') }}"
    _gapcrate_is_shared: "{{ gapcrate_shared | bool or _gapcrate_prefix | normpath in _gapcrate_listed | map(attribute='prefix') }}"
  when: _gapcrate_private | length > 0 and (_gapcrate_is_shared or _gapcrate_prefix_before.xoth | default(false))

- name: Install the bundle
  ansible.builtin.command:
    argv: >-
      {{ (['sh', '-c', 'umask 077 && exec "$@"', 'sh'] if _gapcrate_private and not _gapcrate_prefix_before.exists else []) +
         [_gapcrate_program, 'install', _gapcrate_bundle, '--prefix', _gapcrate_prefix, '--replace', '--json', '--quiet'] +
         _gapcrate_options + (['--dry-run'] if ansible_check_mode else []) }}
    expand_argument_vars: false
  register: _gapcrate_install
  check_mode: false
  changed_when: _gapcrate_install.rc == 0 and not (_gapcrate_install.stdout | from_json).unchanged

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_install }}"]

- name: Show the unpacker's warnings
  ansible.builtin.debug:
    msg: "{{ _gapcrate_install.stderr_lines }}"
  when: _gapcrate_install.stderr | length > 0
