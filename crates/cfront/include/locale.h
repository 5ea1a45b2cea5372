#ifndef __CAGEN_LOCALE_H
#define __CAGEN_LOCALE_H
#undef NULL
#define NULL ((void *)0)
int __cagen_library_value(void);
/* Each C library has values of its own for these. */
#define LC_ALL __cagen_library_value()
#define LC_COLLATE __cagen_library_value()
#define LC_CTYPE __cagen_library_value()
#define LC_MONETARY __cagen_library_value()
#define LC_NUMERIC __cagen_library_value()
#define LC_TIME __cagen_library_value()
struct lconv {
    char *decimal_point, *thousands_sep, *grouping, *int_curr_symbol, *currency_symbol, *mon_decimal_point;
    char *mon_thousands_sep, *mon_grouping, *positive_sign, *negative_sign;
    char int_frac_digits, frac_digits, p_cs_precedes, p_sep_by_space, n_cs_precedes, n_sep_by_space, p_sign_posn;
    char n_sign_posn, int_p_cs_precedes, int_p_sep_by_space, int_n_cs_precedes, int_n_sep_by_space, int_p_sign_posn;
    char int_n_sign_posn;
};
char *setlocale(int, const char *);
struct lconv *localeconv(void);
#endif
