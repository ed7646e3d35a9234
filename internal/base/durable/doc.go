// Package durable makes changes to a folder survive a crash.
package durable
