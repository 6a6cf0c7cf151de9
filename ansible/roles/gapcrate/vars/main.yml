---
# The role's own values. Ansible works each out when a task uses it.

# On the controller. A relative path starts from the folder in which Ansible was started.
_gapcrate_installed_under: "{{ role_path | realpath | regex_search('^.*(?=/share/ansible/roles/gapcrate$)') }}"
_gapcrate_unpacker_choices: >-
  {{ [gapcrate_unpacker | expanduser] if gapcrate_unpacker else
     ([_gapcrate_installed_under ~ '/bin'] if _gapcrate_installed_under else []) | map('regex_replace', '$', '/gapcrate-unpack') +
     lookup('ansible.builtin.env', 'PATH').split(':') | select('abs') | map('regex_replace', '$', '/gapcrate-unpack') }}
_gapcrate_unpacker: "{{ _gapcrate_unpacker_choices | map('realpath') | select('file') | first | default('') }}"

_gapcrate_is_url: "{{ gapcrate_bundle is match('https?://') }}"
_gapcrate_url_parts: "{{ gapcrate_bundle | urlsplit }}"
_gapcrate_url: >-
  {{ _gapcrate_url_parts.scheme ~ '://' ~ _gapcrate_url_parts.netloc ~ _gapcrate_url_parts.path | urldecode | urlencode ~
     ('?' ~ _gapcrate_url_parts.query if _gapcrate_url_parts.query else '') }}
_gapcrate_name: "{{ 'bundle.tar.zst' if _gapcrate_is_url else gapcrate_bundle | basename | regex_replace('[.][0-9]{3}$', '') }}"
_gapcrate_volume_list: "{{ _gapcrate_name | regex_replace('[.]tar[.]zst$', '') }}.volumes"
_gapcrate_files: "{{ _gapcrate_found.files | default([]) | sort(attribute='path') }}"
_gapcrate_bundle_bytes: >-
  {{ _gapcrate_head.content_length | default(0) | int if _gapcrate_is_url else _gapcrate_files | sum(attribute='size') }}

_gapcrate_key_pattern: (?m)^RW[A-Za-z0-9+/]{54}(?=\r?$)

# On the host.
_gapcrate_host: "{{ _gapcrate_survey.stdout | regex_findall('gapcrate-host ([0-9]+) ([0-9]+) ([0-9]+) (.*) end') | first }}"
_gapcrate_free_bytes: "{{ _gapcrate_host[1] | int * _gapcrate_host[2] | int }}"
_gapcrate_home: "{{ _gapcrate_host[3] }}"
# For the unpacker, and for Ansible's own modules.
_gapcrate_spare_bytes: "{{ 16 * 1024 * 1024 }}"
_gapcrate_prefix: "{{ _gapcrate_home ~ gapcrate_prefix[1:] if gapcrate_prefix is match('~/') else gapcrate_prefix }}"
_gapcrate_receipt: "{{ _gapcrate_prefix }}/.gapcrate/receipt.json"
_gapcrate_bin_dir: >-
  {{ _gapcrate_home ~ gapcrate_bin_dir[1:] if gapcrate_bin_dir is match('~/') else
     gapcrate_bin_dir or ('/usr/local/bin' if _gapcrate_host[0] == '0' else _gapcrate_home ~ '/.local/bin') }}
_gapcrate_program: "{{ _gapcrate_work.path }}/gapcrate-unpack"
_gapcrate_bundle: "{{ _gapcrate_work.path }}/{{ _gapcrate_name if _gapcrate_is_url else 'bundle/' ~ _gapcrate_name }}"

# With --pubkey, no other key that the host trusts can sign for this bundle.
_gapcrate_key_options: >-
  {{ _gapcrate_keys | map('regex_replace', '^', '--pubkey=') + ['--require-signers=' ~ gapcrate_require_signers] }}
_gapcrate_options: >-
  {{ _gapcrate_key_options +
     (['--shared'] if gapcrate_shared | bool else []) +
     (['--compile'] if gapcrate_compile | bool else []) +
     {'default': [], 'run': ['--scripts'], 'skip': ['--no-scripts']}[gapcrate_scripts] +
     (['--python=' ~ gapcrate_python] if gapcrate_python else []) +
     (['--link-from=' ~ gapcrate_link_from] if gapcrate_link_from else []) }}

# What a mirror withholds too: `files`, gated or private models, and wheels from a folder or a private repository.
_gapcrate_lock: "{{ _gapcrate_info.stdout | default('{}') | from_json }}"
_gapcrate_private: >-
  {%- set names = [] -%}
  {%- for package in _gapcrate_lock.packages | default([]) -%}
  {%-   if package.kind == 'file' or
           (package.built is defined and not package.built.file and (package.address is undefined or package.built.private is defined)) -%}
  {%-     set _ = names.append(package.name) -%}
  {%-   endif -%}
  {%- endfor -%}
  {{ (names + _gapcrate_lock.models | default([]) | selectattr('restricted') | map(attribute='name')) | unique }}

# The note says which source and options gave the prefix. While it holds and the prefix verifies, the
# bundle need not cross the network again. Hosts may share a home, so its name depends on the host.
_gapcrate_note_file: "{{ _gapcrate_home }}/.cache/gapcrate-ansible/{{ [inventory_hostname, _gapcrate_prefix] | to_json | hash('sha1') }}"
_gapcrate_source_stamp: >-
  {{ (_gapcrate_files | map(attribute='path') + _gapcrate_files | map(attribute='ctime') + [_gapcrate_bundle_bytes])
     if not _gapcrate_is_url else
     [_gapcrate_url, _gapcrate_head.etag, _gapcrate_bundle_bytes] if _gapcrate_head.etag is defined else [] }}
_gapcrate_note_start: "{{ [_gapcrate_source_stamp, _gapcrate_options, gapcrate_share_files | bool] | to_json | hash('sha1') }}"
_gapcrate_prefix_before: "{{ _gapcrate_before.results[0].stat }}"
_gapcrate_receipt_before: "{{ _gapcrate_before.results[1].stat }}"
_gapcrate_note_holds: >-
  {{ _gapcrate_source_stamp | length > 0 and _gapcrate_receipt_before.exists and
     _gapcrate_before.results[2].stat.checksum | default('') ==
     [_gapcrate_note_start, _gapcrate_receipt_before.inode, _gapcrate_receipt_before.mtime] | join(' ') | hash('sha1') }}

# `unchanged` is in the result once `install` has passed its checks, even if it fails afterwards.
_gapcrate_install_began: >-
  {{ not ansible_check_mode and _gapcrate_install.stdout | default('') is match('{') and
     (_gapcrate_install.stdout | from_json).unchanged | default(true) is false }}

# The gist of a task's result.
_gapcrate_error: >-
  {{ (_gapcrate_failed.stdout | from_json).error | default({}) if _gapcrate_failed.stdout | default('') is match('{') else {} }}
_gapcrate_failed: >-
  {{ ansible_failed_result.results | default([]) | selectattr('failed', 'true') | first | default(ansible_failed_result) }}
_gapcrate_cause: >-
  {{ ([_gapcrate_error.message, _gapcrate_error.hint | default('')] if _gapcrate_error else
      [_gapcrate_failed.msg | default(''), _gapcrate_failed.stderr | default('')]) | select | join('; ') | split | join(' ') }}
