;; nREPL's own launcher, without its port file: the worktree's .nrepl-port holds the
;; host's port, which the launcher would overwrite with 7888 and delete on exit.
(require 'nrepl.cmdline)

(some-> (resolve 'nrepl.cmdline/save-port-file)
        (alter-var-root (constantly (fn [& _]))))

(apply nrepl.cmdline/-main *command-line-args*)
