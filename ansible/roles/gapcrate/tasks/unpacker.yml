---
# The unpacker checks the bundle, and nothing checks the unpacker. So it comes from the controller over
# Ansible's connection, and never from the mirror or from the bundle's folder.
#
# The work folder is gone at the end, so making it is no change, and check mode makes it too.
- name: Check the unpacker and the work folder
  ansible.builtin.fail:
    msg: >-
      {{ "gapcrate_work_dir must start with / and have no $; it is '" ~ gapcrate_work_dir ~ "'" if _gapcrate_unpacker else
         "gapcrate_unpacker: the controller has no file " ~ gapcrate_unpacker | expanduser | realpath if gapcrate_unpacker else
         "the controller has no gapcrate-unpack on PATH; name the file in gapcrate_unpacker" }}
  when: not _gapcrate_unpacker or gapcrate_work_dir is not match('/[^$]*$')

# Every other module writes a file on the host first, and on a full disk fails without naming the cause.
- name: Ask for the user and the free space
  ansible.builtin.raw: sh -c {{ _gapcrate_script | quote }} sh {{ gapcrate_work_dir | quote }}
  vars:
    _gapcrate_script: >-
      free=$(stat -f -c "%a %S" -- "$1") && printf "gapcrate-host %s %s %s end\n" "$(id -u)" "$free" "$HOME"
  register: _gapcrate_survey
  check_mode: false
  changed_when: false
  failed_when: false

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_survey }}"]

- name: Check the room for the unpacker
  ansible.builtin.fail:
    msg: >-
      {{ 'the disk is full: ' ~ gapcrate_work_dir ~ ' has ' ~ _gapcrate_free_bytes | int | filesizeformat ~ ' free' if _gapcrate_answered else
         'cannot look at gapcrate_work_dir: ' ~ _gapcrate_survey.stdout | default('') ~ _gapcrate_survey.stderr | default(_gapcrate_survey.msg) }}
  vars:
    _gapcrate_answered: "{{ 'gapcrate-host ' in _gapcrate_survey.stdout | default('') }}"
  when: not _gapcrate_answered or _gapcrate_free_bytes | int < _gapcrate_spare_bytes | int

- name: Make a work folder that only this user can read
  ansible.builtin.tempfile:
    state: directory
    path: "{{ gapcrate_work_dir }}"
    prefix: gapcrate-ansible.
  register: _gapcrate_work
  check_mode: false
  changed_when: false

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_work }}"]

- name: Copy the unpacker into it
  ansible.builtin.copy:
    src: "{{ _gapcrate_unpacker }}"
    dest: "{{ _gapcrate_program }}"
    mode: "0700"
  check_mode: false
  changed_when: false
  diff: false
