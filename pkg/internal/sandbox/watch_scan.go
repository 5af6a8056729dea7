package sandbox

import (
	"io/fs"
	"strings"
	"time"

	"github.com/moby/patternmatcher"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/project"
)

// stamp tells one version of a file from the next.
type stamp struct {
	time time.Time
	size int64
	mode fs.FileMode
}

func scanWatched(tree fs.FS, rule project.Watch) map[string]stamp {
	files := map[string]stamp{}
	ignored, err := patternmatcher.New(append([]string{"**/.git"}, rule.Ignore...))
	included, includeErr := patternmatcher.New(rule.Include)
	if err != nil || includeErr != nil {
		return files
	}
	_ = fs.WalkDir(tree, rule.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		relative := strings.TrimPrefix(name, rule.Path+"/")
		if skip, _ := ignored.MatchesOrParentMatches(relative); skip && entry.IsDir() {
			return fs.SkipDir
		} else if wanted, _ := included.MatchesOrParentMatches(relative); skip || !wanted && len(rule.Include) > 0 {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files[name] = stamp{time: info.ModTime(), size: info.Size(), mode: info.Mode().Perm()}
		}
		return nil
	})
	return files
}
