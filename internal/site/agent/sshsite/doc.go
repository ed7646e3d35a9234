// Package sshsite is what a broker has this program do at a site that it reaches
// over ssh: be the site's agent, survey its clusters, or clean up.
package sshsite
