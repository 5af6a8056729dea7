package gitsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/docker-sandbox/docker-sandbox/pkg/internal/bounded"
	"github.com/docker-sandbox/docker-sandbox/pkg/internal/git"
)

var errGarbled = errors.New("the sandbox's git gave a reply that makes no sense; check its repository with `docker sandbox shell`")

// sandboxSide is the private repository, reached through the session.
type sandboxSide struct {
	*Syncer
	position
	state     *state
	fresh     bool
	stashes   []git.ID
	worktrees []string // those added in the sandbox
	lfs       map[string]bool
	held      Snapshot // at the last snapshot
}

func (*sandboxSide) name() string { return "sandbox" }

func (s *sandboxSide) inspect(ctx context.Context) error {
	reply, err := s.session.ask(ctx, "status", git.BranchRef(s.Branch))
	if err != nil {
		return err
	}
	s.position, s.lfs = position{refs: map[string]git.ID{}, head: git.BranchRef(s.Branch)}, map[string]bool{}
	s.fresh, s.stashes, s.worktrees = false, nil, nil
	var locks []string
	for line := range strings.Lines(reply) {
		kind, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		id, name, _ := strings.Cut(value, " ")
		if (kind == "ref" || kind == "stash") && !git.ID(id).Valid() {
			return errGarbled
		}
		switch kind {
		case "fresh":
			s.fresh = true
		case "head":
			s.head = value
		case "operation":
			s.operation = value
		case "ref":
			s.refs[name] = git.ID(id)
		case "stash":
			s.stashes = append(s.stashes, git.ID(id))
		case "worktree":
			s.worktrees = append(s.worktrees, value)
		case "lfs":
			s.lfs[value] = true
		case "lock":
			locks = append(locks, value)
		}
	}
	return s.dropAbandoned(ctx, locks)
}

func (s *sandboxSide) obstacle() string {
	if obstacle := s.position.obstacle("the sandbox", s.Branch); obstacle != "" {
		return obstacle
	}
	if s.refs[git.BranchRef(s.Branch)] == "" && s.state.Base.Head != "" {
		return "the branch was deleted in the sandbox"
	}
	return ""
}

// snapshot also brings the snapshot's objects to the host.
func (s *sandboxSide) snapshot(ctx context.Context, scope scope) (Snapshot, error) {
	return s.askSnapshot(ctx, "snapshot", string(scope))
}

// snapshotOf is snapshot for another worktree of the private repository.
func (s *sandboxSide) snapshotOf(ctx context.Context, worktree string) (Snapshot, error) {
	other := *s // so that what is known of the branch's worktree stays
	return other.askSnapshot(ctx, "other", worktree)
}

func (s *sandboxSide) askSnapshot(ctx context.Context, op, argument string) (Snapshot, error) {
	began := time.Now()
	reply, err := s.session.ask(ctx, op, argument)
	if err != nil {
		return Snapshot{}, err
	}
	s.readTime = time.Since(began)
	reply, s.locked = strings.CutPrefix(reply, "locked ")
	snapshot, err := s.parseSnapshot(reply)
	if err != nil {
		return Snapshot{}, err
	}
	if snapshot != s.state.Base || !s.state.started() {
		wanted := map[git.ID]string{snapshot.Index: "tree", snapshot.Work: "tree", snapshot.Head: "commit"}
		delete(wanted, "")
		if err := s.fetch(ctx, wanted); err != nil {
			return Snapshot{}, err
		}
		clean, err := cleanSnapshot(ctx, s.Repo, snapshot.Head)
		if err != nil {
			return Snapshot{}, err
		}
		snapshot.Tree = clean.Tree
		snapshot.Index = cmp.Or(snapshot.Index, clean.Tree)
		snapshot.Work = cmp.Or(snapshot.Work, snapshot.Index)
	}
	s.held = snapshot
	return snapshot, nil
}

// parseSnapshot leaves out the trees that only the host's objects can tell.
func (s *sandboxSide) parseSnapshot(reply string) (Snapshot, error) {
	base := s.state.Base
	if head, clean := strings.CutPrefix(reply, "clean "); clean && git.ID(head).Valid() {
		if s.unmerged = false; git.ID(head) == base.Head {
			return base.committed(), nil
		}
		return Snapshot{Head: git.ID(head)}, nil
	}
	fields := strings.SplitN(reply, "\x00", 4)
	if len(fields) < 4 {
		return Snapshot{}, errGarbled
	}
	id := func(n int) git.ID {
		_, id, _ := strings.Cut(fields[n], " ")
		return git.ID(id)
	}
	if id(0) != "" && (id(0) == id(1) || id(0) == id(2)) {
		return Snapshot{}, errGarbled
	}
	s.unmerged = id(1) == ""
	return Snapshot{Head: id(0), Tree: base.Tree, Index: id(1), Work: id(2), Intent: fields[3]}, nil
}

// check also sends what the move needs, since the sandbox cannot try it without.
func (s *sandboxSide) check(ctx context.Context, from, to Snapshot) error {
	if err := s.send(ctx, to.objects()); err != nil {
		return err
	}
	if err := s.sendLFS(ctx, to.Work); err != nil {
		return err
	}
	reply, err := s.session.ask(ctx, "check", word(from.Head), word(from.Work), word(to.Work))
	return cmp.Or(err, refusal(reply))
}

func (s *sandboxSide) apply(ctx context.Context, from, to Snapshot, linger time.Duration) error {
	branch, reply := git.BranchRef(s.Branch), &bounded.Head{Limit: 4096}
	err := s.session.do(ctx, request{
		op: "move", input: strings.NewReader(to.Intent), size: int64(len(to.Intent)), output: reply,
		args: []string{
			branch, s.head, cmp.Or(s.operation, "-"), word(s.refs[branch]), word(from.Head), word(from.Work),
			word(to.Head), word(to.Index), word(to.Work), fmt.Sprint(linger.Round(time.Millisecond).Seconds()),
		},
	})
	if err := cmp.Or(err, refusal(reply.String())); err != nil {
		return err
	}
	s.refs[branch], s.head, s.operation, s.held = to.Head, branch, "", to
	return nil
}

// refusal reads why the sandbox cannot be moved just now, if it says so.
func refusal(reply string) error {
	switch reason, lock, _ := strings.Cut(strings.TrimSpace(reply), " "); reason {
	case "":
		return nil
	case "files":
		return errFilesMoved
	case "locked":
		return fmt.Errorf("%w (%s exists in the sandbox)", errMoved, lock)
	}
	return errMoved
}

func (s *sandboxSide) hiddenFiles(ctx context.Context) ([]string, error) {
	listing, err := s.session.ask(ctx, "hidden")
	return hiddenFiles(listing), err
}

func (s *sandboxSide) stranded(ctx context.Context) ([]string, error) {
	reply, err := s.session.ask(ctx, "stranded")
	return strings.FieldsFunc(reply, func(r rune) bool { return r == '\n' }), err
}

// word writes id as an argument of a request.
func word(id git.ID) string { return cmp.Or(string(id), "-") }
