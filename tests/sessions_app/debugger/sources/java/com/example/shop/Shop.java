package com.example.shop;

import android.os.Looper;
import java.util.function.IntUnaryOperator;

/** Each click runs one scene. The tests find a line by the name in its comment. */
public class Shop implements Looper.Handler {
    static int orders;
    private final String owner = "Ada";
    private final Cart cart = new Cart();

    public static void main(String[] arguments) throws Exception {
        Looper.loop(new Shop());
    }

    @Override
    public void onClick(String id) {
        String[] words = id.split(" ");
        switch (words[0]) {
            case "create": create(); break;
            case "guest": pay(2); break; // @dispatch
            case "posted": sleep(30); pay(3); break;
            case "count": count(Integer.parseInt(words[1]), words.length > 2 ? Integer.parseInt(words[2]) : 0); break;
            case "late": new Receipt().print(7); break;
            case "nested": nested(); break;
            case "values": new Values().look(); break;
            case "workers": workers(); break;
            case "caught": caught(); break;
            case "crash": throw new IllegalStateException("No stock"); // @crash
            case "stray": new Thread(() -> { throw new IllegalStateException("No network"); }).start(); break;
            case "login": login(words[1]); break;
            case "obfuscated": new o.a().a(words.length > 1 ? 0 : 4); break;
            case "stuck": stuck(); break;
            default:
        }
    }

    private void create() {
        System.out.println("created"); // @create
    }

    private void pay(int quantity) {
        int price = 450; // @pay-first
        String item = "Tea";
        // @pay-comment
        int total = cart.total(price, quantity); // @pay-call
        orders++; // @pay-after
        System.out.println("paid " + total + " for " + item); // @pay-last
    }

    /** With a rate, it keeps to that many rounds a second for as long as it can. */
    private void count(int rounds, int rate) {
        long start = System.nanoTime();
        for (int round = 0; round < rounds; round++) {
            String label = round % 2 == 0 ? "even" : null;
            orders += label == null ? 0 : 1; // @count
            if (rate > 0) sleep((round + 1) * 1000L / rate - (System.nanoTime() - start) / 1_000_000);
        }
        System.out.println("counted " + rounds + " in " + (System.nanoTime() - start) / 1_000_000);
    }

    private void nested() {
        int bonus = orders + 5;
        IntUnaryOperator doubled = number -> {
            return number * 2 + bonus; // @lambda
        };
        new Runnable() {
            @Override
            public void run() {
                System.out.println(cart.discount + doubled.applyAsInt(bonus)); // @anonymous
            }
        }.run();
    }

    private void workers() {
        for (String name : new String[] {"worker-1", "worker-2"}) {
            Thread worker = new Thread(() -> work(name), name);
            worker.setDaemon(true);
            worker.start();
        }
    }

    private void work(String name) {
        System.out.println(name + " done"); // @work
    }

    private void caught() {
        try {
            Cart.refuse();
        } catch (RuntimeException refusal) { // @catch
            System.out.println("caught " + refusal.getMessage());
        }
    }

    private void login(String word) {
        String password = new StringBuilder("terces-poT").reverse().toString();
        System.out.println("login " + password.equals(word)); // @login
    }

    private void stuck() {
        sleep(600_000); // @stuck
    }

    static void sleep(long millis) {
        try {
            if (millis > 0) Thread.sleep(millis);
        } catch (InterruptedException interrupted) {
            throw new AssertionError(interrupted);
        }
    }
}
