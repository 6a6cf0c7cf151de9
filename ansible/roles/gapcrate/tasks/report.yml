---
- name: Count the hosts # noqa: run-once[task]
  ansible.builtin.debug:
    msg: >-
      {{ ansible_play_hosts | length - _gapcrate_names | length }} passed,
      {{ _gapcrate_names | length }} failed{{ ': ' if _gapcrate_names else '' }}{{ _gapcrate_names | join(', ') }}
  vars:
    _gapcrate_names: "{{ ansible_play_hosts | map('extract', hostvars) | selectattr('gapcrate_failures', 'defined') | map(attribute='inventory_hostname') }}"
  run_once: true

- name: Name each host that failed
  ansible.builtin.fail:
    msg: "{% for failure in gapcrate_failures %}{{ failure.prefix }} ({{ failure.state }}): {{ failure.cause }}{{ '' if loop.last else '\n' }}{% endfor %}"
  when: gapcrate_failures is defined
