// Package timezone finds the host's time zone, in the forms that a container's TZ can take.
package timezone

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Zone is a time zone.
type Zone struct {
	// Name, such as "Europe/Berlin", works in an image that has a file of that name. It may be "".
	Name string
	// Rule, such as "CET-1CEST,M3.5.0,M10.5.0/3", needs no file, but only the C library reads all of it.
	Rule string
}

var (
	zoneName = regexp.MustCompile(`^[A-Za-z][\w+-]*(/[\w+-]+)*$`)
	zoneRule = regexp.MustCompile(`^([A-Za-z]{3,}|<[\w+-]+>)[+-]?\d[\w<>+,./:-]*$`)
)

// Host returns the zone of this process.
func Host() Zone {
	variable, isSet := os.LookupEnv("TZ")
	if isSet && variable == "" {
		variable = "UTC0"
	}
	return find(variable, "/", time.Now())
}

// find reads TZ's value, or else the system's files below root. now gives the offset where there are none, as on Windows.
func find(variable, root string, now time.Time) (zone Zone) {
	variable = strings.TrimPrefix(variable, ":")
	file := filepath.Join(root, cmp.Or(variable, "etc/localtime"))
	if variable != "" && !strings.HasPrefix(variable, "/") {
		zone.Name, file = variable, filepath.Join(root, "usr/share/zoneinfo", variable)
	} else if target, err := os.Readlink(file); err == nil {
		_, zone.Name, _ = strings.Cut(target, "zoneinfo/")
	} else if variable != "" {
		_, zone.Name, _ = strings.Cut(variable, "zoneinfo/")
	}
	if !zoneName.MatchString(zone.Name) {
		zone.Name = ""
	}
	// The last line of a zone's file is its present rule.
	content, _ := os.ReadFile(file)
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	for _, rule := range []string{lines[len(lines)-1], variable} {
		if zoneRule.MatchString(rule) {
			zone.Rule = rule
			return zone
		}
	}
	zone.Rule = fixedRule(now)
	return zone
}

// fixedRule returns the rule for the offset of now. Its sign is the opposite of the usual one.
func fixedRule(now time.Time) string {
	sign := "-"
	if _, offset := now.Zone(); offset < 0 {
		sign = "+"
	}
	return fmt.Sprintf("<%s>%s%s", now.Format("-0700"), sign, now.Format("-07:00")[1:])
}

// Support is what a container offers.
type Support struct {
	// HasOwn means that its image or its definition sets TZ, which then stays.
	HasOwn bool `json:"hasOwn,omitempty"`
	// Name is a zone whose file it has.
	Name string `json:"name,omitempty"`
}

// Variables returns what a process in the container needs to be in the zone. It is nothing if support is nil.
func (z Zone) Variables(support *Support) []string {
	switch {
	case support == nil || support.HasOwn:
		return nil
	case z.Name != "" && z.Name == support.Name:
		return []string{"TZ=" + z.Name}
	}
	return []string{"TZ=" + z.Rule}
}
