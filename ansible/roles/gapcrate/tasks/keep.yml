---
# These come last, so that a host that fails gets none of them.
- name: Make the folder for the unpacker
  ansible.builtin.file:
    path: "{{ _gapcrate_bin_dir }}"
    state: directory
    # A folder that exists keeps its mode for others, and a new one follows the umask.
    mode: u+rwx

- name: Keep the unpacker
  ansible.builtin.copy:
    src: "{{ _gapcrate_unpacker }}"
    dest: "{{ _gapcrate_bin_dir }}/gapcrate-unpack"
    mode: "0755"
  diff: false
  register: _gapcrate_kept

- name: Trust the keys
  ansible.builtin.command:
    argv: >-
      {{ [_gapcrate_program, 'trust', '--json'] +
         (['list'] if ansible_check_mode else ['add', item] + (['--machine'] if gapcrate_trust == 'machine' else [])) }}
    expand_argument_vars: false
  loop: "{{ _gapcrate_keys if gapcrate_trust != 'nowhere' else [] }}"
  register: _gapcrate_trusted
  check_mode: false
  changed_when: >-
    _gapcrate_trusted.rc == 0 and
    (item not in (_gapcrate_trusted.stdout | from_json)['keys'] | selectattr('store', 'eq', gapcrate_trust) | map(attribute='pubkey')
     if ansible_check_mode else not (_gapcrate_trusted.stdout | from_json).unchanged)

- name: Check the answer
  ansible.builtin.import_tasks: reached.yml
  vars:
    _gapcrate_results: ["{{ _gapcrate_kept }}", "{{ _gapcrate_trusted }}"]

# The note only saves time, so it is no change, and no failure if it cannot be written.
- name: Note where the prefix came from
  when: _gapcrate_install.rc is defined and not ansible_check_mode
  block:
    - name: Look at the new receipt
      ansible.builtin.stat:
        path: "{{ _gapcrate_receipt }}"
        get_attributes: false
        get_mime: false
      register: _gapcrate_after

    - name: Write the note
      ansible.builtin.command:
        argv:
          - sh
          - -c
          - mkdir -p -- "${1%/*}" && printf %s "$2" > "$1"
          - sh
          - "{{ _gapcrate_note_file }}"
          - "{{ [_gapcrate_note_start, _gapcrate_after.stat.inode, _gapcrate_after.stat.mtime] | join(' ') }}"
        expand_argument_vars: false
      when: _gapcrate_after.stat.exists | default(false)
      changed_when: false
      failed_when: false
