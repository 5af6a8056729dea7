package gitea

import (
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
)

var writing = []sdk.AccessMode{sdk.AccessModeWrite, sdk.AccessModeAdmin, sdk.AccessModeOwner}

func (r *repository) CanPush(ctx context.Context, login string) (bool, error) {
	const step = "look up the collaborators"
	if login == "" {
		return false, nil
	}
	level, response, err := r.client(ctx).CollaboratorPermission(r.owner, r.name, login)
	mayAsk := statusOf(response) != http.StatusForbidden // only administrators may ask about others
	switch {
	case statusOf(response) == http.StatusNotFound:
		return false, nil
	case err != nil && mayAsk:
		return false, r.fail(step, response, err)
	case level != nil && slices.Contains(writing, level.Permission):
		return true, nil
	}
	// That answer leaves out a team's permissions for single units. The assignees are all
	// the writers, but also the members of teams that only read the pull requests.
	assignees, response, err := r.client(ctx).GetAssignees(r.owner, r.name)
	if err != nil || !includes(assignees, login) {
		return false, r.fail(step, response, err)
	}
	if !mayAsk {
		return true, nil
	}
	writers, err := r.writersThroughTeams(ctx)
	return err != nil || includes(writers, login), ctx.Err()
}

func includes(users []*sdk.User, login string) bool {
	return slices.ContainsFunc(users, func(user *sdk.User) bool { return strings.EqualFold(user.UserName, login) })
}

// writersThroughTeams fails for a token that may not see every such team.
func (r *repository) writersThroughTeams(ctx context.Context) (writers []*sdk.User, _ error) {
	teams, _, err := r.client(ctx).GetRepoTeams(r.owner, r.name)
	for _, team := range teams {
		if !slices.Contains(writing, team.Permission) &&
			!slices.Contains(writing, sdk.AccessMode(team.UnitsMap["repo.code"])) {
			continue
		}
		members, _, err := allPages(func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
			return r.client(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
		})
		if err != nil {
			return nil, err
		}
		writers = append(writers, members...)
	}
	return writers, err
}
