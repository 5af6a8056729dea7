//go:build long

package e2e

import (
	"testing"

	"gotest.tools/v3/assert"
	"gotest.tools/v3/assert/cmp"
)

func TestLandTakesASandboxWhoseVolumesAreGone(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.start("topic")
	r.sh("topic", "git commit -q --allow-empty -m Work")
	r.must("compose", "topic", "--", "down", "--volumes")

	r.must("land", "topic", "--clean")
	assert.Equal(t, r.lastSubject("main"), "Work")
	assert.Equal(t, len(r.list()), 0)
}

func TestLandHasTheAgentFixItsBranch(t *testing.T) {
	r := newClashingRepo(t, `grep -q 'total is not a function' /sandbox/prompt
git rebase -q landing; sed -i s/total/sum/ use-report.js; git commit -qam 'Follow the rename'; finish`)
	r.write("README.md", "An edit of the user's\n")
	landed := r.must("land", "rename", "report", "--verify", "node test.js", "--fix", "--clean")
	assertContains(t, landed, "Landed on main", "(verified)", "report   2 commits")
	assert.Equal(t, r.git("log", "-3", "--format=%s"), "Follow the rename\nReport\nRename")
	assert.Equal(t, r.git("status", "--porcelain"), "M README.md")
	assert.Check(t, cmp.Len(r.list(), 0))
	assert.Equal(t, r.git("branch", "--format=%(refname:short)"), "main")
}

// One migration makes addresses lower case, and the other makes them unique. Only real rows show the clash.
func TestMigrationsThatClashOnRealDataDoNotLand(t *testing.T) {
	t.Parallel()
	r := newPostgresRepo(t)
	r.commitFiles(map[string]string{
		"migrations/1.sql": "create table if not exists users (email text);\n",
		"migrate":          "for file in migrations/*; do psql -q -v ON_ERROR_STOP=1 -f $file; done\n",
	})
	r.configure(likeTheApp + "\n")
	const migrate, emails = "sh -e migrate", "select string_agg(email, ' ' order by email collate \"C\") from users"
	r.start("real")
	r.sh("real", migrate+`; psql -qc "insert into users values ('Ada@x'), ('ada@x')"`)
	for branch, migration := range map[string]string{
		"lower": "update users set email = lower(email)", "unique": "create unique index on users (email)",
	} {
		r.git("switch", "--create", branch, "main")
		r.commitFiles(map[string]string{"migrations/2-" + branch + ".sql": migration + ";\n"})
		r.git("switch", "main")
		r.must("land", branch, "--dry-run", "--verify", migrate, "--data-from", "real")
	}
	before := r.tip("main")
	assertContains(t, r.must("land", "lower", "unique", "--dry-run", "--verify", migrate), "Would land")
	assertFails(t, r.sandbox("land", "lower", "unique", "--verify", migrate, "--data-from", "real"), 1,
		"unique breaks the result: on top of main + lower", "could not create unique index")
	assert.Equal(t, r.tip("main"), before)
	assert.Equal(t, r.sql("real", emails), "Ada@x ada@x")
	assert.Check(t, cmp.Len(r.list(), 1))
}
