package com.example.shop;

/** Not loaded until it is used. */
class Receipt {
    void print(int number) {
        // @receipt-comment
        System.out.println("receipt " + number); // @receipt
    }

    String footer() {
        return ", thanks";
    }
}
