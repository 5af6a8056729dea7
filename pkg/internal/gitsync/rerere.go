package gitsync

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

// maxResolutions is how many bytes of recorded resolutions one sync sends, the newest first.
const maxResolutions = 32 << 20

// usesRerere follows git: without the setting, the folder turns it on.
func usesRerere(host *git.Repo) bool {
	if _, isSet := host.Config["rerere.enabled"]; isSet {
		return host.Config.Bool("rerere.enabled")
	}
	_, err := os.Stat(filepath.Join(host.CommonDir, "rr-cache"))
	return err == nil
}

// resolution is a conflict that the user has resolved. Its files are "preimage" and "postimage", each with the suffix.
type resolution struct {
	id, suffix string
	used       int64 // in Unix nanoseconds
}

// resolutionsSince returns those that were recorded or used after a time, the newest first.
func resolutionsSince(cache string, since int64) (found []resolution) {
	conflicts, _ := os.ReadDir(cache)
	for _, conflict := range conflicts {
		files, _ := os.ReadDir(filepath.Join(cache, conflict.Name()))
		for _, file := range files {
			suffix, isResolved := strings.CutPrefix(file.Name(), "postimage")
			if !isResolved {
				continue
			}
			if info, err := file.Info(); err == nil && info.ModTime().UnixNano() > since {
				found = append(found, resolution{id: conflict.Name(), suffix: suffix, used: info.ModTime().UnixNano()})
			}
		}
	}
	slices.SortFunc(found, func(a, b resolution) int { return cmp.Compare(b.used, a.used) })
	return found
}

// sendResolutions gives the sandbox's rerere what the host's has recorded. Nothing comes back.
func (r *round) sendResolutions(ctx context.Context) error {
	if !usesRerere(r.Worktree) {
		return nil
	}
	cache := filepath.Join(r.Repo.CommonDir, "rr-cache")
	resolutions := resolutionsSince(cache, r.state.Resolutions)
	if len(resolutions) == 0 {
		return nil
	}
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, found := range resolutions {
		if packed.Len() > maxResolutions {
			break
		}
		for _, image := range []string{"preimage", "postimage"} {
			name := found.id + "/" + image + found.suffix
			content, err := os.ReadFile(filepath.Join(cache, name))
			if err != nil {
				break // git has just forgotten it
			}
			header := &tar.Header{
				Name: "rr-cache/" + name, Mode: 0o644, Size: int64(len(content)), ModTime: time.Unix(0, found.used),
			}
			if err := archive.WriteHeader(header); err != nil {
				return err
			}
			if _, err := archive.Write(content); err != nil {
				return err
			}
		}
	}
	if err := archive.Close(); err != nil {
		return err
	}
	if err := r.session.tell(ctx, packed.String(), "unpack"); err != nil {
		return err
	}
	r.state.Resolutions = resolutions[0].used
	return r.record()
}
