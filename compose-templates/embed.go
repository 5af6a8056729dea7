// Package templates embeds the built-in Compose templates.
//
// It is no part of the module's API, and may change in any release. It is outside
// an internal folder only so that users find the templates.
package templates

import "embed"

// FS holds every template, the add-ons and the build contexts that they share.
//
//go:embed */*
var FS embed.FS
