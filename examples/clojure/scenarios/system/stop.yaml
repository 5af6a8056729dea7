covers: [dev/**, src/**]
command: |
  bash scenarios/eval.sh '
    (let [_ (go) sockets (vals (:connections @running))]
      (halt)
      {:closed (mapv #(.isClosed %) sockets) :running @running})'
expect:
  reply: '\{:closed \[true true\], :running nil\}'
