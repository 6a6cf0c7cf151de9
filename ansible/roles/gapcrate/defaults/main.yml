---
# meta/argument_specs.yml describes these. gapcrate_bundle, gapcrate_prefix and gapcrate_pubkey have no default.
gapcrate_unpacker: ""
gapcrate_work_dir: /var/tmp
gapcrate_probe_dir: probes

gapcrate_shared: false
gapcrate_share_files: false
gapcrate_compile: false
gapcrate_scripts: default
gapcrate_python: ""
gapcrate_link_from: ""
gapcrate_require_signers: 1

gapcrate_doctor: true
gapcrate_doctor_timeout: 600
gapcrate_trust: user
gapcrate_bin_dir: ""

gapcrate_fail_later: false
gapcrate_max_failures: 0
