// Package client speaks a broker's HTTP API, with a method per route.
// [Client.Wait] and [Client.Fetch] are built on those.
//
// A refusal comes back as an [*api.Error]. Any other error means that the
// broker's answer is unknown: the request may or may not have taken effect.
package client
