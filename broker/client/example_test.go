package client_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/gridbroker/gridbroker/broker/client"
)

func ExampleClient_Applications() {
	broker := client.New(client.Options{URL: "https://broker.example.org:8470", Token: os.Getenv("GRIDBROKER_TOKEN")})
	for status, err := range broker.Applications(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(status.Name, status.State, status.Spent)
	}
}

func ExampleClient_Fetch() {
	ctx := context.Background()
	broker := client.New(client.Options{URL: "https://broker.example.org:8470", Token: os.Getenv("GRIDBROKER_TOKEN")})
	if _, err := broker.Wait(ctx, "7"); err != nil {
		log.Fatal(err)
	}
	receipt, err := broker.Fetch(ctx, "7", "results")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(receipt.State, receipt.Spent)
}
