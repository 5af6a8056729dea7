version: "2"

run:
  build-tags: [engine, long, release, smoke, stress, swarm, vm]

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md. A package imports nothing from above, and from its own
    # layer only what an `allow` list gives it. Tests may import anything.
    depguard:
      rules:
        only-the-command-line-has-a-terminal:
          list-mode: lax
          files: ["**/pkg/internal/**", "!**/pkg/internal/gendocs/*", "!$test"]
          deny:
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/cli, desc: it is a front end}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/term, desc: "emit an event, or ask through event.Asker"}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/dashboard, desc: it is a front end}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/mcpserver, desc: it is a front end}
            - {pkg: os/signal, desc: take a context}

        workflows:
          list-mode: lax
          files:
            - "**/pkg/internal/**"
            - "!$test"
            - "!**/pkg/internal/{sandboxtest,supervisor,swarm,swarmjob,issues,land,check,doctor,run,scenario,launcher}/**"
          deny: &workflows
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/check$, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/control, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/doctor, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/issues, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/land, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/publish, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/run, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/supervisor, desc: it is a workflow}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/swarm, desc: it is a workflow}
        swarm:
          list-mode: lax
          files: ["**/pkg/internal/{swarm,swarmjob}/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/issues$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/publish$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/run$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/swarmjob$
        supervisor:
          list-mode: lax
          files: ["**/pkg/internal/supervisor/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/issues$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/publish$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/run$
        issues:
          list-mode: lax
          files: ["**/pkg/internal/issues/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/publish$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/run$
        land:
          list-mode: lax
          files: ["**/pkg/internal/land/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/publish$
        check:
          list-mode: lax
          files: ["**/pkg/internal/check/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/scenario$
        doctor-run-scenario:
          list-mode: lax
          files: ["**/pkg/internal/{doctor,run,scenario}/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/launcher$
        launcher:
          list-mode: lax
          files: ["**/pkg/internal/launcher/**", "!$test"]
          deny: *workflows
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/control$

        operations:
          list-mode: lax
          files:
            - "**/pkg/internal/**"
            - "!$test"
            - "!**/pkg/internal/{check,control,doctor,issues,land,launcher,publish,run,scenario,supervisor,swarm,swarmjob}/**"
            - "!**/pkg/internal/{sandboxtest,dashboard,start,teardown,attach,checkpoint,inside,installs,inventory,workspace}/**"
          deny: &operations
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/attach, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/disk, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/inside, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/installs, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/services, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/start, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/teardown, desc: it is an operation}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace, desc: it is an operation}
        dashboard:
          list-mode: lax
          files: ["**/pkg/internal/dashboard/**", "!$test"]
          deny: *operations
          allow: # for the types of what it shows
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/inventory$
        start-teardown:
          list-mode: lax
          files: ["**/pkg/internal/{start,teardown}/**", "!$test"]
          deny: *operations
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/checkpoint$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/disk$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/installs$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/lookup$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/services$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace$
        attach-checkpoint-inside-installs:
          list-mode: lax
          files: ["**/pkg/internal/{attach,checkpoint,inside,installs}/**", "!$test"]
          deny: *operations
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/services$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/workspace$
        inventory-workspace:
          list-mode: lax
          files: ["**/pkg/internal/{inventory,workspace}/**", "!$test"]
          deny: *operations
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/services$

        parts:
          list-mode: lax
          files:
            - "**/pkg/internal/**"
            - "!$test"
            - "!**/pkg/internal/{check,control,doctor,issues,land,launcher,publish,run,scenario,supervisor,swarm,swarmjob,attach,checkpoint,disk,inside,installs,inventory,lookup,services,start,teardown,workspace}/**"
            - "!**/pkg/internal/{sandboxtest,dashboard,alloc,trust,worktree,state,datacopy,pathguard,project}/**"
          deny: &parts
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/activity, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/agent, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/alloc, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/datacopy, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/definition, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/netlog, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/pathguard, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/project, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/state, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/trust, desc: it is a part}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/worktree, desc: it is a part}
        alloc-trust-worktree:
          list-mode: lax
          files: ["**/pkg/internal/{alloc,trust,worktree}/**", "!$test"]
          deny: *parts
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/definition$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/project$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/state$
        state:
          list-mode: lax
          files: ["**/pkg/internal/state/**", "!$test"]
          deny: *parts
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/definition$
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/project$
        datacopy-pathguard:
          list-mode: lax
          files: ["**/pkg/internal/{datacopy,pathguard}/**", "!$test"]
          deny: *parts
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/project$
        project:
          list-mode: lax
          files: ["**/pkg/internal/project/**", "!$test"]
          deny: *parts
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/definition$

        adapters:
          list-mode: lax
          files:
            - "**/pkg/internal/**"
            - "!$test"
            - "!**/pkg/internal/{check,control,doctor,issues,land,launcher,publish,run,scenario,supervisor,swarm,swarmjob,attach,checkpoint,disk,inside,installs,inventory,lookup,services,start,teardown,workspace,activity,agent,alloc,datacopy,definition,netlog,pathguard,project,state,trust,worktree}/**"
            - "!**/pkg/internal/{sandboxtest,forge}/**"
          deny: &adapters
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/engine, desc: it is an adapter}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/forge, desc: it is an adapter}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/gateway, desc: it is an adapter}
            - {pkg: github.com/docker-sandbox/docker-sandbox/pkg/internal/gitsync, desc: it is an adapter}
        forge:
          list-mode: lax
          files: ["**/pkg/internal/forge/**", "!$test"]
          deny: *adapters
          allow:
            - github.com/docker-sandbox/docker-sandbox/pkg/internal/forge$
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^os\.(Getwd|Chdir|Stdin|Stdout|Stderr|Exit)$
          msg: only pkg/cli reads the working folder and the process's streams
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: emit an event
    revive:
      rules:
        - name: context-as-argument
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # Programs and tests own their process. about answers Docker's request for metadata before anything else starts.
      - linters: [forbidigo]
        path: ^(cmd|e2e|pkg/cli|pkg/internal/about|pkg/internal/gendocs)/|_test\.go$

formatters:
  enable:
    - gofumpt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
