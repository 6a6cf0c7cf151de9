---
- name: Check the variables
  ansible.builtin.fail:
    msg: "{{ _gapcrate_problems | join('; ') }}"
  when: _gapcrate_problems | length > 0
  vars:
    _gapcrate_earlier_failures: >-
      {{ ansible_play_hosts_all | map('extract', hostvars) | selectattr('gapcrate_failures', 'defined') | length
         if gapcrate_max_failures | int > 0 else -1 }}
    _gapcrate_problems: "{{ _gapcrate_rules | selectattr('broken') | map(attribute='says') }}"
    _gapcrate_rules:
      - broken: "{{ gapcrate_prefix is not match('~?/[^/]') or '$' in gapcrate_prefix }}"
        says: "gapcrate_prefix must start with / or ~/, name a folder, and have no $; it is '{{ gapcrate_prefix }}'"
      - broken: "{{ gapcrate_bin_dir is not match('$|~?/') or '$' in gapcrate_bin_dir }}"
        says: "gapcrate_bin_dir must start with / or ~/, and have no $; it is '{{ gapcrate_bin_dir }}'"
      - broken: "{{ not _gapcrate_is_url and '://' in gapcrate_bundle }}"
        says: gapcrate_bundle must be a file on the controller, or start with http:// or https://
      - broken: "{{ not _gapcrate_is_url and '$' in gapcrate_bundle }}"
        says: gapcrate_bundle must have no $, since Ansible would take that for a variable
      - broken: "{{ _gapcrate_is_url and gapcrate_bundle is search('[.][0-9]{3}$') }}"
        says: gapcrate_bundle is the address of a volume; a mirror joins volumes, so leave out the number
      - broken: "{{ _gapcrate_earlier_failures | int >= gapcrate_max_failures | int }}"
        says: "not tried, since too many hosts have failed: gapcrate_max_failures is {{ gapcrate_max_failures }}"

- name: Read the keys
  ansible.builtin.set_fact:
    _gapcrate_keys: >-
      {%- set keys = [] -%}
      {%- for given in [gapcrate_pubkey] | flatten | map('string') -%}
      {%-   set file = given | expanduser | realpath -%}
      {%-   set text = lookup('ansible.builtin.file', file) if file is file else given -%}
      {%-   set _ = keys.append(text | regex_search(_gapcrate_key_pattern)) -%}
      {%- endfor -%}
      {{ keys }}

- name: Check the keys
  ansible.builtin.fail:
    # The value is not shown, since it could be a secret key.
    msg: gapcrate_pubkey must be a .pub file on the controller, or a public key's text, or a list of those
  when: _gapcrate_keys | length == 0 or none in _gapcrate_keys

- name: Find the bundle on the controller
  ansible.builtin.find:
    paths: ["{{ gapcrate_bundle | expanduser | dirname | realpath }}"]
    patterns: ["({{ _gapcrate_name | regex_escape }}([.][0-9]{3})?|{{ _gapcrate_volume_list | regex_escape }})$"]
    use_regex: true
    follow: true
    hidden: true
  delegate_to: localhost
  become: false
  vars:
    ansible_become: false
  register: _gapcrate_found
  when: not _gapcrate_is_url

- name: Check that the bundle is there
  ansible.builtin.fail:
    msg: "gapcrate_bundle: the controller has no file {{ gapcrate_bundle | expanduser | realpath }}"
  when: not _gapcrate_is_url and _gapcrate_files | length == 0
