package com.example.shop;

/** Something to stop in. The docs set a breakpoint on line 10. */
class Cart {
    int discount = 50;

    /** In cents. */
    int total(int price, int quantity) {
        int gross = price * quantity;
        return gross - discount;
    }
}
