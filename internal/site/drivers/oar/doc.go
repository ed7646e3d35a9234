// Package oar is the driver of a site that OAR 2.5 or OAR 3 manages.
//
// It runs oarnodes, oarstat, oarsub and oardel as an ordinary user, and needs
// no access of its own to OAR's database. A job's name is its tag. It takes one
// resource of the type "default" to be one core, and reads memory and
// the rules of access from the properties that Grid'5000 and other sites use.
package oar
