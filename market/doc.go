// Package market holds the rules of trade: what a cluster offers, what a lease
// costs, and the double-entry ledger in which money is held and settled.
package market
