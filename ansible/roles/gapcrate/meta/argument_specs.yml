---
argument_specs:
  main:
    short_description: Install or update a bundle, test it, and roll back if the test fails
    options:
      gapcrate_bundle:
        type: str
        required: true
        description: >-
          A file on the controller, or an http or https address that the hosts can reach.
          For a bundle in volumes, name any of them.
      gapcrate_prefix:
        type: str
        required: true
        description: Where to install on each host. It starts with / or ~/.
      gapcrate_pubkey:
        type: raw
        required: true
        description: The builder's public key, as a file on the controller or as text, or a list of keys.
      gapcrate_require_signers:
        type: int
        default: 1
        description: How many of those keys must have signed the bundle.
      gapcrate_unpacker: &unpacker
        type: str
        default: ""
        description: >-
          The gapcrate-unpack for the hosts, as a file on the controller.
          By default it is the one that was installed with this role, or else the one on PATH.
      gapcrate_work_dir: &work_dir
        type: str
        default: /var/tmp
        description: >-
          A folder on each host that holds the unpacker and the bundle during the run.
          The user who logs in must be able to write in it and to run programs from it.
      gapcrate_shared:
        type: bool
        default: false
        description: Install for all users of the host, with --shared.
      gapcrate_share_files:
        type: bool
        default: false
        description: Let all users of the host read a bundle's own files, private models and private wheels.
      gapcrate_compile:
        type: bool
        default: false
        description: Also write .pyc files, with --compile.
      gapcrate_scripts:
        type: str
        choices: [default, run, skip]
        default: default
        description: Whether conda's link scripts run. Root must choose run or skip, if the bundle has any.
      gapcrate_python:
        type: str
        default: ""
        description: The host's Python, for a bundle that was built with --wheels-only.
      gapcrate_link_from:
        type: str
        default: ""
        description: Another prefix on the host to share files with, as with --link-from.
      gapcrate_doctor:
        type: bool
        default: true
        description: Test the prefix with doctor.
      gapcrate_doctor_timeout:
        type: int
        default: 600
        description: How many seconds doctor waits for the framework.
      gapcrate_trust:
        type: str
        choices: [user, machine, nowhere]
        default: user
        description: The trust store on the host that gets the keys.
      gapcrate_bin_dir:
        type: str
        default: ""
        description: >-
          The folder on the host that gets gapcrate-unpack.
          By default it is /usr/local/bin for root, and ~/.local/bin for other users.
      gapcrate_fail_later:
        type: bool
        default: false
        description: Only record a failure. A later play must then run this role's report.
      gapcrate_max_failures:
        type: int
        default: 0
        description: Start no further batch once this many hosts have failed. 0 is no limit.

  probe:
    short_description: Collect each host's probe in a folder on the controller
    options:
      gapcrate_probe_dir:
        type: str
        default: probes
        description: The folder on the controller, for `gapcrate build --target`.
      gapcrate_unpacker: *unpacker
      gapcrate_work_dir: *work_dir

  report:
    short_description: Name each host that failed, with the cause, and fail those hosts
    options: {}
