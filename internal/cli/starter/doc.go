// Package starter writes the first files of a user: a commented grid from what a cluster
// says of itself, an application, and the JSON Schemas with which editors complete both.
package starter
