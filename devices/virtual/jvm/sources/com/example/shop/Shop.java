package com.example.shop;

import android.os.Looper;

/** It hears each click in the demo shop. What it works out is not shown on the screen. */
public class Shop implements Looper.Handler {
    private final Cart cart = new Cart();
    private int quantity = 2;
    private int total;

    public static void main(String[] arguments) throws Exception {
        Looper.loop(new Shop());
    }

    @Override
    public void onClick(String id) {
        if (id.equals("add")) quantity++;
        if (id.equals("add") || id.equals("guest")) total = cart.total(450, quantity);
    }
}
