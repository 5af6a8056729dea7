package engine

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/docker/docker/api/types/container"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/names"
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

// CopyIn writes files into a container, which need not be running. The engine
// looks up the container's binds anew for this, and follows any link that it finds.
func (e *Engine) CopyIn(ctx context.Context, containerID string, files []File) error {
	archive := archiveOf(files)
	defer archive.Close()
	return e.api.CopyToContainer(ctx, containerID, "/", archive, container.CopyToContainerOptions{})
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
