.gitignore: {reason: nothing runs it}
