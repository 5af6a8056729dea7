covers: [deps.edn, dev/**, src/**, scenarios/eval.sh]
command: bash scenarios/eval.sh '(go)'
expect:
  reply:
    - ':branch "scenario/system/start"'
    - ':connected \[:aws :database\]'
  writeScope: []
