//go:build e2e

package e2e

import (
	"strconv"
	"testing"
)

func TestRolesMergeByMeaning(t *testing.T) {
	const (
		ci     = "- rolearn: arn:ci\n  username: ci\n  groups:\n    - view\n"
		legacy = "- rolearn: arn:legacy\n  username: legacy\n  groups:\n    - admin\n"
		audit  = "- rolearn: arn:audit\n  username: audit\n  groups:\n    - view\n"
		oncall = "- rolearn: arn:oncall\n  username: oncall\n  groups:\n    - admin\n"
	)
	sorted := func(role, group string) string {
		return "- groups:\n  - " + group + "\n  rolearn: arn:" + role + "\n  username: " + role + "\n"
	}
	s := begin(t)
	s.propagate("v1", "ConfigMap", "", member1, member2)
	app := s.configMap(retained, `data: {mapRoles: `+strconv.Quote(ci+legacy)+`}`)
	for _, member := range []cluster{member1, member2} {
		s.gets(member, app, data{"mapRoles": ci + legacy})
		s.patch(member, app, `data: {mapRoles: %q}`, ci+legacy+oncall)
	}
	s.patch(hub, app, `data: {mapRoles: %q}`, ci+legacy+audit)
	for _, member := range []cluster{member1, member2} {
		s.gets(member, app, data{"mapRoles": ci + legacy + audit + oncall})
		s.patch(member, app, `data: {mapRoles: %q}`, sorted("ci", "view")+sorted("legacy", "admin")+sorted("audit", "view")+sorted("oncall", "admin"))
	}
	s.patch(hub, app, `data: {mapRoles: %q}`, ci+audit)
	want := data{"mapRoles": sorted("ci", "view") + sorted("audit", "view") + sorted("oncall", "admin")}
	for _, member := range []cluster{member1, member2} {
		s.gets(member, app, want)
		s.keeps(member, app, want)
	}
}
