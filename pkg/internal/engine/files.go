package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/docker/compose/v2/pkg/api"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/fspath"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/store"
)

// File is a file, or with no Open a folder, to put in a container.
type File struct {
	Path string
	Mode int64
	Size int64
	Open func() (io.ReadCloser, error)
	User names.User
}

// TextFile returns a File with the given content.
func TextFile(path string, mode int64, content []byte, user names.User) File {
	return File{Path: path, Mode: mode, Size: int64(len(content)), User: user, Open: func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(content)), nil
	}}
}

// saveIn writes the file to a folder of the host, under a name that its content decides, and returns its path.
func (f File) saveIn(dir string) (string, error) {
	source, err := f.Open()
	if err != nil {
		return "", err
	}
	defer source.Close()
	content, err := io.ReadAll(source)
	if err != nil {
		return "", err
	}
	saved := filepath.Join(dir, names.Digest(f.Path, string(content))[:16])
	return saved, store.WriteOnce(saved, content, fs.FileMode(f.Mode))
}

// CopyIn writes files into a container, which need not be running, and must not bind the worktree.
// The engine mounts the binds anew for this. That follows links, and fails on some engines and file shares.
func (e *Engine) CopyIn(ctx context.Context, containerID string, files []File) error {
	return e.copyBelow(ctx, containerID, "/", files)
}

// copyBelow takes the files' paths to be relative to dir.
func (e *Engine) copyBelow(ctx context.Context, containerID, dir string, files []File) error {
	archive := archiveOf(files)
	defer archive.Close()
	return e.api.CopyToContainer(ctx, containerID, dir, archive, container.CopyToContainerOptions{})
}

// copyToVolumes is CopyIn for files that lie in a container's volumes. They go
// through a second container, which has only those volumes.
func (e *Engine) copyToVolumes(ctx context.Context, containerID string, files []File) error {
	owner, err := e.api.ContainerInspect(ctx, containerID)
	if err != nil {
		return err
	}
	var volumes []mount.Mount
	for _, point := range owner.Mounts {
		holds := func(file File) bool { return fspath.Within(point.Destination, file.Path) }
		if point.Type != mount.TypeVolume || !point.RW || !slices.ContainsFunc(files, holds) {
			continue
		}
		volume := Mount{Source: point.Name, Target: point.Destination}.api()
		for _, requested := range owner.HostConfig.Mounts {
			if requested.Target == point.Destination && requested.VolumeOptions != nil {
				volume.VolumeOptions.Subpath = requested.VolumeOptions.Subpath
			}
		}
		volumes = append(volumes, volume)
	}
	id, err := e.createUnstarted(ctx, owner.Config.Labels[api.ProjectLabel], owner.Config.Image, volumes)
	if err != nil {
		return err
	}
	defer func() { _ = e.Remove(ctx, id) }()
	// Podman copies past a stopped container's volumes, and gives a volume another owner at its first start.
	if e.isPodman(ctx) {
		if err := e.api.ContainerStart(ctx, id, container.StartOptions{}); err != nil {
			return err
		}
	}
	return e.CopyIn(ctx, id, files)
}

// Unpack is CopyIn by the container's own tar, which can reach only what is mounted already.
func (e *Engine) Unpack(ctx context.Context, containerID string, files []File) error {
	archive := archiveOf(files)
	defer archive.Close()
	var output strings.Builder
	untar := Process{Args: []string{"tar", "-xmf", "-", "-C", "/"}, User: "0", Stdin: archive, Stdout: &output, Stderr: &output}
	if err := e.Exec(ctx, containerID, untar); err != nil {
		return fmt.Errorf("tar failed with %s: %s", err.Error(), output.String())
	}
	return nil
}

func archiveOf(files []File) io.ReadCloser {
	archive, pipe := io.Pipe()
	go func() { _ = pipe.CloseWithError(writeArchive(pipe, files)) }()
	return archive
}

func writeArchive(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, file := range files {
		header := &tar.Header{
			Typeflag: tar.TypeReg, Name: strings.TrimPrefix(file.Path, "/"), Mode: file.Mode, Size: file.Size,
			Uid: file.User.UID, Gid: file.User.GID, ModTime: time.Now(),
		}
		if file.Open == nil {
			header.Typeflag = tar.TypeDir
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if file.Open == nil {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return err
		}
		_, err = io.CopyN(archive, content, file.Size)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

// readFile returns at most limit bytes of a file in a container.
func (e *Engine) readFile(ctx context.Context, containerID, path string, limit int64) ([]byte, error) {
	stream, _, err := e.api.CopyFromContainer(ctx, containerID, path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	archive := tar.NewReader(stream)
	if _, err := archive.Next(); err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(archive, limit))
}
