package attach

import (
	"io/fs"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/definition"
)

// stamp tells one version of a file from the next.
type stamp struct {
	time time.Time
	size int64
	mode fs.FileMode
}

// watchScanner lists the files that one rule of develop.watch follows.
type watchScanner struct {
	tree   fs.FS
	path   string
	filter *definition.WatchFilter
	// followed holds the filter's answers from the last scan. Matching the patterns
	// again would cost more than reading the folders.
	followed map[scanned]bool
}

type scanned struct {
	name     string
	isFolder bool
}

func (s *watchScanner) scan() map[string]stamp {
	files := map[string]stamp{}
	followed := make(map[scanned]bool, len(s.followed))
	_ = fs.WalkDir(s.tree, s.path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		key := scanned{name: name, isFolder: entry.IsDir()}
		followed[key] = s.follows(key)
		if !followed[key] {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files[name] = stamp{time: info.ModTime(), size: info.Size(), mode: info.Mode().Perm()}
		}
		return nil
	})
	s.followed = followed
	return files
}

func (s *watchScanner) follows(entry scanned) bool {
	if answer, known := s.followed[entry]; known {
		return answer
	}
	if entry.isFolder {
		return s.filter.FollowsFolder(entry.name)
	}
	return s.filter.FollowsFile(entry.name)
}
