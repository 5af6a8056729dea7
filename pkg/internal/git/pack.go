package git

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
)

// unpackLimit is the number of objects from which a pack is kept as one, as in git's own fetch. Each pack slows
// every git command down, and fifty of them make git repack the whole repository.
const unpackLimit = 100

// A pack begins with "PACK", its version and its number of objects, in four bytes each.
const packHeaderSize = 12

// TakeInPack adds the objects of a pack, which may be thin, and checks them as untrusted input.
// `git fetch` from a bundle would check nothing on older versions.
func (r *Repo) TakeInPack(ctx context.Context, pack io.Reader) error {
	buffered := bufio.NewReader(pack)
	args := []string{"index-pack", "--stdin", "--strict", "--fix-thin"}
	if header, err := buffered.Peek(packHeaderSize); err == nil && binary.BigEndian.Uint32(header[8:]) < unpackLimit {
		args = []string{"unpack-objects", "-q", "--strict"}
	}
	return r.Store(ctx, args...).Stdin(buffered).Run()
}
