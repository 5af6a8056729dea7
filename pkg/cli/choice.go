package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []string
}

func (c choice[T]) String() string { return string(*c.value) }
func (choice[T]) Type() string     { return "string" }

func (c choice[T]) Set(word string) error {
	if !slices.Contains(c.allowed, word) {
		return errors.New("use " + oneOf(c.allowed))
	}
	*c.value = T(word)
	return nil
}

// choiceFlag adds a flag whose help ends with the allowed words.
func choiceFlag[T ~string](cmd *cobra.Command, value *T, name, help string, allowed ...string) {
	cmd.Flags().Var(choice[T]{value: value, allowed: allowed}, name, help+": "+oneOf(allowed))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
}

// oneOf writes two or more words as "a, b or c".
func oneOf(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}
