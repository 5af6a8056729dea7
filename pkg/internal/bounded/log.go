package bounded

import (
	"io"
	"os"
	"sync"
)

// MaxLog is the size at which a log begins anew. The part before is kept beside it, and any earlier one deleted.
const MaxLog = 50 << 20

// Log is a file that is appended to, and that keeps only its end. It is safe for concurrent use.
type Log struct {
	Path string

	mu    sync.Mutex
	file  *os.File
	size  int64
	limit int64
}

// OpenLog opens the log at path, and makes it if need be. Only the user can read it.
func OpenLog(path string) (*Log, error) {
	l := &Log{Path: path, limit: MaxLog}
	return l, l.open()
}

func (l *Log) open() (err error) {
	if l.file, err = os.OpenFile(l.Path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err != nil {
		return err
	}
	l.size, err = l.file.Seek(0, io.SeekEnd)
	return err
}

// Write implements io.Writer.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.size > 0 && l.size+int64(len(p)) > l.limit {
		_ = l.file.Close()
		_ = os.Rename(l.Path, l.Path+".1") // Windows refuses while the file is being read; the next write tries again
		if err := l.open(); err != nil {
			return 0, err
		}
	}
	l.size += int64(len(p))
	return l.file.Write(p)
}

// Close implements io.Closer.
func (l *Log) Close() error { return l.file.Close() }
