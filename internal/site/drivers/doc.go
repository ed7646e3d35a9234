// Package drivers opens the driver of a site's local manager.
//
// Each manager has a package of its own below this one. The tests here hold
// all of them to the same behaviour, against the real managers.
package drivers
