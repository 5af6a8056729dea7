package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/image"
	"github.com/docker/docker/api/types/mount"
	"github.com/docker/docker/client"
	"github.com/docker/docker/pkg/jsonmessage"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
)

// emptyImage has no files, so it is there without a pull.
const emptyImage = "docker-sandbox/empty:1"

// Sees reports whether the engine has the same files as we have in each of these folders of the host, or would have
// once they are made. Its address cannot tell: a local socket may lead to a virtual machine or to another host.
//
// Each folder briefly gets an empty one of a random name, which the engine must find in a bind. That takes a
// container of the project, whose removal is slow and goes on in the background. The caller must call awaitRemoval.
func (e *Engine) Sees(ctx context.Context, project string, folders ...string) (_ bool, awaitRemoval func(), _ error) {
	var removal sync.WaitGroup
	var mounts []mount.Mount
	for n, folder := range folders {
		marker, err := makeMarker(folder)
		if err != nil {
			return false, removal.Wait, err
		}
		defer os.RemoveAll(marker)
		mounts = append(mounts, Mount{Source: marker, Target: fmt.Sprint("/", n), Bind: true, ReadOnly: true}.api())
	}
	id, err := e.createUnstarted(ctx, project, emptyImage, mounts)
	if errdefs.IsNotFound(err) {
		if err := e.importEmptyImage(ctx); err != nil {
			return false, removal.Wait, fmt.Errorf("make the image %s: %w", emptyImage, err)
		}
		id, err = e.createUnstarted(ctx, project, emptyImage, mounts)
	}
	if client.IsErrConnectionFailed(err) {
		return false, removal.Wait, err
	} else if err != nil { // each engine has its own words for a path that it lacks, or may not share
		return false, removal.Wait, ctx.Err()
	}
	// Some engines make a missing source, so the bind alone proves nothing.
	lacksAny := slices.ContainsFunc(mounts, func(bound mount.Mount) bool {
		_, err := e.api.ContainerStatPath(ctx, id, bound.Target+"/seen")
		_, isUnseen := UnseenPath(err)
		return isUnseen || errdefs.IsNotFound(err)
	})
	removal.Go(func() { _ = e.Remove(ctx, id) })
	return !lacksAny, removal.Wait, ctx.Err()
}

const markerPrefix = ".docker-sandbox-probe-"

// makeMarker makes only folders, which git does not list, in the nearest of folder and its parents that exists.
func makeMarker(folder string) (string, error) {
	removeOldMarkers(folder)
	marker, err := os.MkdirTemp(folder, markerPrefix)
	if errors.Is(err, fs.ErrNotExist) && folder != filepath.Dir(folder) {
		return makeMarker(filepath.Dir(folder))
	} else if err != nil {
		return "", err
	}
	return marker, errors.Join(os.Chmod(marker, 0o755), os.Mkdir(filepath.Join(marker, "seen"), 0o755))
}

// removeOldMarkers is for those of commands that were killed.
func removeOldMarkers(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), markerPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 10*time.Minute {
			_ = os.RemoveAll(filepath.Join(folder, entry.Name()))
		}
	}
}

func (e *Engine) importEmptyImage(ctx context.Context) error {
	source := image.ImportSource{Source: bytes.NewReader(make([]byte, 1024)), SourceName: "-"} // an empty tar
	options := image.ImportOptions{Changes: []string{"LABEL " + names.LabelGlobal + "=true"}}
	progress, err := e.api.ImageImport(ctx, source, emptyImage, options)
	if err == nil {
		defer progress.Close()
		err = jsonmessage.DisplayJSONMessagesStream(progress, io.Discard, 0, false, nil)
	}
	if present, _ := e.HasImage(ctx, emptyImage); present { // another command may have been quicker
		return nil
	}
	return err
}

var unseenPath = regexp.MustCompile(`bind source path does not exist: (.+)|path (.+) is not shared from`)

// UnseenPath returns the host's path that the engine could not mount. The engine says that in prose only.
func UnseenPath(err error) (path string, isUnseen bool) {
	if err == nil {
		return "", false
	}
	match := unseenPath.FindStringSubmatch(err.Error())
	if match == nil {
		return "", false
	}
	return strings.TrimPrefix(match[1]+match[2], "/host_mnt"), true // which is where Docker Desktop has the host's files
}
