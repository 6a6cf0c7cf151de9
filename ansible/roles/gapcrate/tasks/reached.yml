---
- name: Stop if the host did not answer
  ansible.builtin.fail:
    msg: "cannot reach the host: {{ (_gapcrate_lost.results | default([_gapcrate_lost]) | select('unreachable') | first).msg }}"
  vars:
    _gapcrate_lost: "{{ _gapcrate_results | select('unreachable') | first }}"
  when: _gapcrate_results | select('unreachable') | length > 0
