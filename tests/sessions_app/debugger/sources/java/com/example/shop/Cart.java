package com.example.shop;

class Cart {
    static final String CURRENCY = "EUR";
    static int limit = 99;
    int discount = 50;

    int total(int price, int quantity) {
        int gross = price * quantity; // @total-first
        return gross - discount; // @total-last
    }

    static void refuse() {
        throw new SoldOut("Sold out"); // @throw
    }

    @Override
    public String toString() {
        return "Cart of " + total(100, 1) + new Receipt().footer();
    }
}

class SoldOut extends IllegalArgumentException {
    SoldOut(String message) {
        super(message);
    }
}
