package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
)

// ErrNoFork means that the repository that is pushed to cannot send pull requests to the other.
var ErrNoFork = errors.New("no fork")

// Fork is the repository that branches are pushed to, where that has another name than the one with the pull requests.
type Fork struct {
	Location Location
	// isGuess means that the names differ only because forge.repo is set. The remote's may be one that the forge lacks.
	isGuess bool
}

// Repository is what a forge says of one.
type Repository struct {
	ID            int64
	Owner, Name   string
	DefaultBranch string
	Parent        string // its web address
	IsReadOnly    bool   // to the token's user
}

// Repositories asks a forge once about each of a connection's two. It is safe for concurrent use.
type Repositories struct {
	Conn Connection
	// Read also returns the status of a failed request.
	Read func(context.Context, Location) (_ Repository, status int, _ error)

	mu           sync.Mutex
	target, fork *Repository
}

// Target returns the repository that has the pull requests.
func (r *Repositories) Target(ctx context.Context) (Repository, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.target == nil {
		found, status, err := r.Read(ctx, r.Conn.Location)
		if err != nil {
			return found, r.Conn.Explain("read the settings", status, err)
		}
		r.target = &found
	}
	return *r.target, nil
}

// TargetAndFork returns both.
func (r *Repositories) TargetAndFork(ctx context.Context) (target, fork Repository, err error) {
	if target, err = r.Target(ctx); err == nil {
		fork, err = r.Fork(ctx)
	}
	return target, fork, err
}

// Fork returns the repository that is pushed to. It has no ID if that is the Target, if only under an earlier name.
func (r *Repositories) Fork(ctx context.Context) (Repository, error) {
	if r.Conn.Fork == nil {
		return Repository{}, nil
	}
	target, err := r.Target(ctx)
	if err != nil {
		return Repository{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fork == nil {
		found, status, err := r.Read(ctx, r.Conn.Fork.Location)
		isUnrelated := err == nil && found.Parent == "" && target.Parent == ""
		switch {
		case err == nil && found.ID == target.ID, r.Conn.Fork.isGuess && (isUnrelated || status == http.StatusNotFound):
			found = Repository{}
		case isUnrelated:
			return found, fmt.Errorf("git pushes to %s, which is %w of %s; push to a fork, or name the pull requests' "+
				"repository with forge.repo in sandbox.yaml", r.Conn.Fork.Location, ErrNoFork, r.Conn.Location)
		case err != nil:
			ofFork := r.Conn
			ofFork.Location = r.Conn.Fork.Location
			return found, ofFork.Explain("read the settings", status, err)
		}
		r.fork = &found
	}
	return *r.fork, nil
}
