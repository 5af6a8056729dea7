package event

import (
	"context"
	"errors"
	"fmt"
)

// Kind is the sort of answer that a question takes.
type Kind int

// The kinds of question.
const (
	YesOrNo   Kind = iota // no is ErrCancelled
	OneChoice             // one of Choices
	FreeText              // a line of text
)

// Question is something that an operation cannot decide by itself.
type Question struct {
	ID           string // the same whenever this is asked: create-branch, branch-side, share, stack, ...
	Kind         Kind
	Text         string
	Choices      []string
	YesByDefault bool
	Flag         string // what answers it when nobody can be asked
}

// Answer is the reply to a question. Yes is the zero value.
type Answer struct {
	Choice int // an index into Choices
	Text   string
}

// Asker puts questions to the user.
type Asker interface {
	// Ask fails with ErrCancelled if the user declines, and with *Unanswered if nobody is there.
	Ask(context.Context, Question) (Answer, error)
	// CanAsk reports whether somebody is there.
	CanAsk() bool
}

// ErrCancelled means that the user declined, or that input ended.
var ErrCancelled = errors.New("cancelled")

// Unanswered is the error for a question that nobody was there to answer.
type Unanswered struct{ Question Question }

func (u *Unanswered) Error() string {
	return fmt.Sprintf("no terminal to ask: %s To answer, pass %s", u.Question.Text, u.Question.Flag)
}

// Nobody is the Asker of work that runs unattended.
type Nobody struct{}

// Ask fails with *Unanswered.
func (Nobody) Ask(_ context.Context, q Question) (Answer, error) {
	return Answer{}, &Unanswered{Question: q}
}

// CanAsk reports false.
func (Nobody) CanAsk() bool { return false }

// Confirm asks a yes-or-no question, and returns nil for yes.
func Confirm(ctx context.Context, asker Asker, q Question) error {
	q.Kind = YesOrNo
	_, err := asker.Ask(ctx, q)
	return err
}

// Choose asks for one of the question's choices, and returns its index.
func Choose(ctx context.Context, asker Asker, q Question) (int, error) {
	q.Kind = OneChoice
	answer, err := asker.Ask(ctx, q)
	return answer.Choice, err
}
