package com.example.basket

inline fun taxed(cents: Int): Int {
    val tax = cents / 5 // @tax-first
    return cents + tax // @tax-last
}
