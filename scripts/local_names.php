<?php
// Lists each language's words for redirects, files and categories, which XML dumps leave out.
// Usage: php scripts/local_names.php /usr/share/mediawiki > wikiweft/wiki/local_names.json

define( 'MEDIAWIKI', true );
require "$argv[1]/includes/AutoLoader.php";
require "$argv[1]/includes/Defines.php";

function names_in( $file ) {
	[ $fallback, $namespaceNames, $namespaceAliases, $magicWords ] = [ '', [], [], [] ];
	require $file;
	$namespaces = array_filter(
		array_flip( $namespaceNames ) + $namespaceAliases,
		fn ( $number ) => $number === NS_FILE || $number === NS_CATEGORY
	);
	$fallbacks = preg_split( '/[, ]+/', (string)$fallback, -1, PREG_SPLIT_NO_EMPTY );
	return [ $namespaces, array_slice( $magicWords['redirect'] ?? [], 1 ), $fallbacks ];
}

$languages = [];
foreach ( glob( "$argv[1]/languages/messages/Messages*.php" ) as $file ) {
	$code = strtolower( strtr( substr( basename( $file, '.php' ), strlen( 'Messages' ) ), '_', '-' ) );
	$languages[$code] = names_in( $file );
}

$json = fn ( $value ) => json_encode( $value, JSON_UNESCAPED_UNICODE );
$lines = $redirects = [];
foreach ( $languages as $code => [ $namespaces, $words, $fallbacks ] ) {
	foreach ( $fallbacks as $fallback ) {
		$namespaces += $languages[$fallback][0] ?? [];
	}
	if ( $namespaces ) {
		$lines[] = $json( $code ) . ':' . $json( $namespaces );
	}
	$redirects = array_merge( $redirects, $words );
}
echo '{"redirect":', $json( array_values( array_unique( $redirects ) ) ), ",\n";
echo "\"namespaces\":{\n", implode( ",\n", $lines ), "\n}}\n";
